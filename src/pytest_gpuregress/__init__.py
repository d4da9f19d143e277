"""Track GPU and TPU compiler bugs. The only public module is `kit`."""
