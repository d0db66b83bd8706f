<?xml version="1.0"?>
<package format="3">
  <name>fercore</name>
  <version>0.2.0</version>
  <description>Fast facial expression recognition in C++, with its networks built in</description>
  <maintainer email="maintainers@ferpy.example">The ferpy authors</maintainer>
  <license>MIT</license>
  <buildtool_depend>cmake</buildtool_depend>
  <export>
    <build_type>cmake</build_type>
  </export>
</package>
