cmake_minimum_required(VERSION 3.22)
project(Outside LANGUAGES CXX)

find_package(Perdure 0.1 REQUIRED)
perdure_add_engine(by_cmake soft.hpp)
target_include_directories(by_cmake PRIVATE include)
