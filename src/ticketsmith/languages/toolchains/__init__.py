"""One file for each toolchain: how to recognise its projects, install them and test them."""
