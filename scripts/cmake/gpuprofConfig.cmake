# find_package(gpuprof) gives:
#
#   gpuprof_instrument(<target>... [PGO] [MCDC])
#     Builds the targets' host and device code with counters: for coverage, or with PGO for
#     -fprofile-use. With nvcc there is only coverage, and gcov counts the host's code.
#
#   gpuprof_use_profile(<target>... [DEVICE <profdata>] [HOST <profdata>])
#     Optimises the targets with profiles from `gpuprof merge`.
#
#   gpuprof_add_report(<name> [COMMAND <word>...] [OPTIONS <option>...])
#     Adds a target that builds the instrumented targets, runs the command (default: ctest), prints
#     the coverage and writes html/ and lcov.info in <name>-report/ of the build folder. OPTIONS
#     go to `gpuprof report`.
#
#   The programs gpuprof::gpuprof, gpuprof::cc and gpuprof::exec.

if(CMAKE_VERSION VERSION_LESS 3.21)
  set(gpuprof_FOUND FALSE)
  set(gpuprof_NOT_FOUND_MESSAGE "gpuprof needs CMake 3.21 or later")
  return()
endif()
cmake_policy(VERSION 3.21...3.25)

function(_gpuprof_import name program)
  if(NOT TARGET gpuprof::${name})
    file(REAL_PATH "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" here)
    get_filename_component(path "${here}/@BINDIR_FROM_CMAKEDIR@/${program}" ABSOLUTE)
    add_executable(gpuprof::${name} IMPORTED GLOBAL)
    set_target_properties(gpuprof::${name} PROPERTIES IMPORTED_LOCATION "${path}")
  endif()
endfunction()
_gpuprof_import(gpuprof gpuprof)
_gpuprof_import(cc gpuprof-cc)
_gpuprof_import(exec gpuprof-exec)

# Sets `result` to the enabled languages that clang compiles.
function(_gpuprof_languages result)
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    message(FATAL_ERROR "gpuprof: PGO and MC/DC take clang. Set CMAKE_CUDA_COMPILER to clang++.")
  endif()
  set(languages "")
  foreach(language C CXX CUDA HIP)
    if(CMAKE_${language}_COMPILER_ID STREQUAL "Clang")
      list(APPEND languages ${language})
    endif()
  endforeach()
  if(NOT languages)
    message(FATAL_ERROR "gpuprof: no language of this project is compiled by clang. "
      "Set CMAKE_CUDA_COMPILER, CMAKE_HIP_COMPILER or CMAKE_CXX_COMPILER to clang++.")
  endif()
  set(${result} ${languages} PARENT_SCOPE)
endfunction()

# Puts gpuprof-cc next to the compiler, after any other launcher. `inputs` are files that the
# compiler reads but ccache does not know about.
function(_gpuprof_add_launcher target language inputs)
  get_target_property(cc gpuprof::cc IMPORTED_LOCATION)
  if(NOT EXISTS "${cc}")
    message(FATAL_ERROR "gpuprof: ${cc} is missing. Run gpuprof doctor.")
  endif()
  foreach(step COMPILER LINKER)
    get_property(launcher TARGET ${target} PROPERTY ${language}_${step}_LAUNCHER)
    if(launcher MATCHES "gpuprof-cc")
      continue()
    elseif(launcher MATCHES "(^|[/;])ccache$" AND step STREQUAL "COMPILER")
      # gpuprof-cc makes itself ccache's prefix, after any that the user has.
      string(JOIN ":" hashed ${inputs})
      list(INSERT launcher -1 env "GPUPROF_CCACHE_FILES=${hashed}" "${cc}")
    else()
      list(APPEND launcher "${cc}")
    endif()
    set_property(TARGET ${target} PROPERTY ${language}_${step}_LAUNCHER "${launcher}")
  endforeach()
endfunction()

function(_gpuprof_launch target flags inputs)
  _gpuprof_languages(languages)
  foreach(language IN LISTS languages)
    _gpuprof_add_launcher(${target} ${language} "${inputs}")
    foreach(flag IN LISTS flags)
      target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${flag}>")
    endforeach()
  endforeach()
endfunction()

function(_gpuprof_instrument_with_nvcc target)
  _gpuprof_add_launcher(${target} CUDA "")
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=--coverage>"
    "$<$<COMPILE_LANGUAGE:C,CXX>:--coverage>")
  get_target_property(type ${target} TYPE)
  get_property(rule TARGET ${target} PROPERTY RULE_LAUNCH_LINK)
  if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_OPTIONS "$<HOST_LINK:--coverage>")
  else()
    set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS "$<HOST_LINK:--coverage>"
      "$<DEVICE_LINK:-Xcompiler=--coverage>")
    # The device link of separable compilation takes no other launcher.
    if(NOT rule MATCHES "gpuprof-cc")
      get_target_property(cc gpuprof::cc IMPORTED_LOCATION)
      set_property(TARGET ${target} PROPERTY RULE_LAUNCH_LINK "${rule} \"${cc}\"")
    endif()
  endif()
  set_property(GLOBAL APPEND PROPERTY GPUPROF_TARGETS ${target})
endfunction()

# Sets `result` to what makes another compiler, such as g++, link clang's profile runtime.
function(_gpuprof_host_runtime compiler result)
  foreach(name libclang_rt.profile.a libclang_rt.profile-${CMAKE_SYSTEM_PROCESSOR}.a)
    execute_process(COMMAND "${compiler}" -print-file-name=${name}
      OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(IS_ABSOLUTE "${path}")
      set(${result} -Wl,-u,__llvm_profile_runtime "${path}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "gpuprof: ${compiler} has no profile runtime (Debian: libclang-rt-N-dev).")
endfunction()

function(gpuprof_instrument)
  cmake_parse_arguments(PARSE_ARGV 0 arg "PGO;MCDC" "" "")
  if(NOT arg_UNPARSED_ARGUMENTS OR (arg_PGO AND arg_MCDC))
    message(FATAL_ERROR "Usage: gpuprof_instrument(<target>... [PGO | MCDC])")
  elseif(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA" AND NOT arg_PGO AND NOT arg_MCDC)
    foreach(target IN LISTS arg_UNPARSED_ARGUMENTS)
      _gpuprof_instrument_with_nvcc(${target})
    endforeach()
    return()
  elseif(arg_PGO)
    set(flags -fprofile-generate)
  else()
    set(flags -fprofile-instr-generate -fcoverage-mapping)
  endif()
  if(arg_MCDC)
    list(APPEND flags -fcoverage-mcdc)
  endif()
  _gpuprof_languages(languages)
  list(GET languages -1 language)
  _gpuprof_host_runtime("${CMAKE_${language}_COMPILER}" runtime)
  string(JOIN "," by_clang ${languages})
  set(by_clang "$<LINK_LANGUAGE:${by_clang}>")
  list(GET flags 0 link_flag)

  foreach(target IN LISTS arg_UNPARSED_ARGUMENTS)
    _gpuprof_launch(${target} "${flags}" "")
    # Whatever links a static library needs the runtime in its place.
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
      set(scope INTERFACE_)
    else()
      set(scope "")
    endif()
    set_property(TARGET ${target} APPEND PROPERTY ${scope}LINK_OPTIONS
      "$<HOST_LINK:$<${by_clang}:${link_flag}>>" "$<HOST_LINK:LINKER:--build-id>")
    foreach(item IN LISTS runtime)
      set_property(TARGET ${target} APPEND PROPERTY ${scope}LINK_LIBRARIES
        "$<$<NOT:${by_clang}>:${item}>")
    endforeach()
    set_property(GLOBAL APPEND PROPERTY GPUPROF_TARGETS ${target})
  endforeach()
endfunction()

function(gpuprof_use_profile)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "DEVICE;HOST" "")
  if(NOT arg_UNPARSED_ARGUMENTS OR NOT (arg_DEVICE OR arg_HOST))
    message(FATAL_ERROR "Usage: gpuprof_use_profile(<target>... [DEVICE <file>] [HOST <file>])")
  endif()
  set(flags "")
  set(profiles "")
  foreach(side DEVICE HOST)
    if(arg_${side})
      get_filename_component(profile "${arg_${side}}" ABSOLUTE)
      if(NOT EXISTS "${profile}")
        message(FATAL_ERROR "gpuprof: ${profile} does not exist. gpuprof merge writes it.")
      endif()
      string(TOLOWER ${side} side)
      # The hash changes the command line, so that a new profile compiles the code again.
      file(MD5 "${profile}" hash)
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${profile}")
      list(APPEND flags "SHELL:-Xarch_${side} \"-fprofile-use=${profile}\"" -DGPUPROF_PROFILE_${hash})
      list(APPEND profiles "${profile}")
    endif()
  endforeach()
  foreach(target IN LISTS arg_UNPARSED_ARGUMENTS)
    _gpuprof_launch(${target} "${flags}" "${profiles}")
  endforeach()
endfunction()

function(_gpuprof_depend name)
  get_property(targets GLOBAL PROPERTY GPUPROF_TARGETS)
  if(targets)
    add_dependencies(${name} ${targets})
  endif()
endfunction()

function(gpuprof_add_report name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: gpuprof_add_report(<name> [COMMAND ...] [OPTIONS ...])")
  elseif(NOT arg_COMMAND)
    set(arg_COMMAND "${CMAKE_CTEST_COMMAND}" --output-on-failure)
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}-report")
  # gcov would add this run to the earlier ones.
  set(forget_host "")
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    set(forget_host COMMAND find "${CMAKE_BINARY_DIR}" -name "*.gcda" -delete)
  endif()
  # %m gives each program its own device profile: tests often reuse a kernel's name.
  add_custom_target(${name}
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${folder}"
    ${forget_host}
    COMMAND "${CMAKE_COMMAND}" -E env GPUPROF_FILE=%m.profraw
      $<TARGET_FILE:gpuprof::exec> -o "${folder}/profiles" -- ${arg_COMMAND}
    COMMAND gpuprof::gpuprof report "${folder}/profiles" --binary "${CMAKE_BINARY_DIR}"
      -f text -f html -o "${folder}/html" -f lcov -o "${folder}/lcov.info" ${arg_OPTIONS}
    COMMAND "${CMAKE_COMMAND}" -E echo "Report: ${folder}/html/index.html"
    USES_TERMINAL VERBATIM)
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL _gpuprof_depend [[${name}]])")
endfunction()
