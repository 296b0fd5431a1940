# tickwire_add_library(PART [SOURCE...])
#
# Declares the static library tickwire_PART, its alias tickwire::PART and the file libtickwire-PART.a. The calling
# folder's include/ is public and its src/ is private, and src/abi.c has its entry points for released binaries.
# Subfolders add to it with target_sources.
function(tickwire_add_library part)
    set(target tickwire_${part})
    add_library(${target} STATIC src/abi.c ${ARGN})
    add_library(tickwire::${part} ALIAS ${target})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME tickwire-${part} EXPORT_NAME ${part})
    target_include_directories(${target}
        PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
        PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/ecs/abi)
    target_compile_features(${target} PUBLIC c_std_11)
    # A fused multiply-add rounds differently, so a replay would depend on what the compiler chose to fuse.
    target_compile_options(${target} INTERFACE -ffp-contract=off)
    target_link_libraries(${target} PUBLIC Threads::Threads m)
endfunction()
