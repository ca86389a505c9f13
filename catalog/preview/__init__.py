"""The live preview of `evh catalog-serve`. Nothing that it adds is ever written into a site."""
