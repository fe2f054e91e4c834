# autoload: FileTest::Command
# Kernel#test.
module FileTest::Command
  QUERIES = {
    "b" => :blockdev?, "c" => :chardev?, "d" => :directory?, "e" => :exist?, "f" => :file?, "g" => :setgid?,
    "G" => :grpowned?, "k" => :sticky?, "l" => :symlink?, "o" => :owned?, "O" => :owned?, "p" => :pipe?,
    "r" => :readable?, "R" => :readable_real?, "s" => :size?, "S" => :socket?, "u" => :setuid?, "w" => :writable?,
    "W" => :writable_real?, "x" => :executable?, "X" => :executable_real?, "z" => :zero?, "A" => :atime,
    "M" => :mtime, "C" => :ctime, "-" => :identical?
  }.freeze

  def self.run(command, paths)
    letter = String === command ? command[0] : Primitive.io_convert_integer(command).chr
    return File.public_send(QUERIES[letter], *paths) if QUERIES.key?(letter)

    order = ["<", "=", ">"].index(letter) or raise ArgumentError, "unknown command '#{letter}'"
    raise ArgumentError, "wrong number of arguments (given #{paths.size + 1}, expected 3)" if paths.size != 2

    paths.all? { |path| File.exist?(path) } && (File.mtime(paths[0]) <=> File.mtime(paths[1])) == order - 1
  end
end
