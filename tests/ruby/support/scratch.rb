# A folder for a test's files, removed when the block ends.
def in_scratch_folder(&)
  folder = File.join(ENV["TMPDIR"] || "/tmp", "prong-test-#{Process.pid}-#{rand(1 << 60)}")
  Dir.mkdir(folder, 0o700)
  begin
    Dir.chdir(File.realpath(folder), &)
  ensure
    remove_tree(folder)
  end
end

def remove_tree(path)
  return File.unlink(path) unless File.lstat(path).directory?

  Dir.children(path).each { |name| remove_tree(File.join(path, name)) }
  Dir.rmdir(path)
end
