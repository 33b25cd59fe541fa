"""Speed, memory and accuracy beside peers. The modules mirror the packages of `nervura`."""
