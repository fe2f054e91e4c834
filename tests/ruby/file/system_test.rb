require_relative "../support/check"
require_relative "../support/scratch"

test "a file's life" do
  in_scratch_folder do
    File.write("a", "12345")
    File.chmod(0o640, "a")
    File.utime(Time.at(1), Time.at(2, 3, :usec), "a")
    status = File.stat("a")
    assert_equal [5, 0o100640, Time.at(2, 3, :usec), "file"], [status.size, status.mode, status.mtime, status.ftype]
    File.truncate("a", 0)
    assert_equal [true, nil, false], [File.zero?("a"), File.size?("a"), File.directory?("a")]
    File.rename("a", "b")
    assert_equal [false, 1], [File.exist?("a"), File.unlink("b")]
  end
end

test "links" do
  in_scratch_folder do |folder|
    File.symlink("absent", "dangling")
    File.symlink("loop", "loop")
    assert_equal [true, false, "absent"],
                 [File.symlink?("dangling"), File.exist?("dangling"), File.readlink("dangling")]
    assert_equal "#{folder}/absent", File.realdirpath("dangling")
    assert_raises(Errno::ENOENT) { File.realpath("dangling") }
    File.write("file", "")
    assert_equal "#{folder}/file", File.realpath("../file/../file", "file")
    assert_raises(Errno::ELOOP) { File.realdirpath("loop") }
  end
end

test "flock excludes, and waits" do
  in_scratch_folder do
    File.open("lock", "w") do |holder|
      File.open("lock") do |other|
        holder.flock(File::LOCK_EX)
        assert_equal false, other.flock(File::LOCK_SH | File::LOCK_NB)
        waiter = Thread.new { other.flock(File::LOCK_SH) }
        holder.flock(File::LOCK_UN)
        assert_equal 0, waiter.value
      end
    end
  end
end

test "glob" do
  in_scratch_folder do
    %w[lib lib/deep .hidden].each { |name| Dir.mkdir(name) }
    %w[a.rb z.c lib/b.rb lib/deep/c.c .hidden/d.rb *.rb].each { |name| File.write(name, "") }
    File.symlink("..", "lib/up")
    assert_equal %w[*.rb a.rb lib/b.rb lib/deep/c.c z.c], Dir["**/*.{rb,c}"]
    assert_equal %w[z.c *.rb a.rb], Dir["*.{c,rb}"]
    assert_equal %w[*.rb], Dir["\\*.rb"]
    assert_equal %w[deep/ up/], Dir.glob("*/", base: "lib")
    assert_equal %w[.hidden/d.rb], Dir.glob("**/d.rb", File::FNM_DOTMATCH)
    assert_equal %w[lib/../z.c], Dir["l*/../*.c"]
    assert_equal [], Dir["absent/*", "a.rb/*", ""]
  end
end

test "listing and visiting folders" do
  in_scratch_folder do |folder|
    Dir.mkdir("inner")
    assert_equal [%w[. .. inner], %w[inner], true], [Dir.entries(".").sort, Dir.children("."), Dir.empty?("inner")]
    assert_raises(RuntimeError) { Dir.chdir("inner") { raise Dir.pwd } }
    assert_equal folder, Dir.pwd
    assert_raises(IOError, "closed directory") { Dir.open(".", &:itself).read }
  end
end
