from pytest_gpuregress.cli.main import main

main()
