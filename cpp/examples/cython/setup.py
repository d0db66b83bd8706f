from Cython.Build import cythonize
from setuptools import Extension, setup

import fercore

# Nothing to link: the functions are taken from the fercore package when the module is imported.
extension = Extension("expressions", ["expressions.pyx"], include_dirs=[fercore.get_include()])
setup(ext_modules=cythonize([extension]))
