"""The simplest launch of each framework. If one fails, the virtual target is at fault, not a case."""
