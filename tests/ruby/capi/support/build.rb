# frozen_string_literal: true

require "fileutils"
require "tmpdir"

# Compiles a C file into the build folder, unless that is done, and returns the binary's path.
def build_extension(source, *flags)
  folder = File.join(ENV.fetch("PRONG_BUILD") { Dir.tmpdir }, "test-extensions")
  binary = File.join(folder, "#{File.basename(source, '.c')}.so")
  return binary if FileUtils.uptodate?(binary, [source, "#{__dir__}/abi.h"])

  FileUtils.mkdir_p(folder)
  unfinished = "#{binary}.#{Process.pid}"
  system("gcc", "-shared", "-fPIC", "-pthread", "-O1", "-g", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Wno-unused-parameter",
         "-Werror", "-I#{__dir__}", "-o", unfinished, source, *flags, exception: true)
  File.rename(unfinished, binary)
  binary
end
