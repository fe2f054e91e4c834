require_relative "../support/check"

test "the parts of a path" do
  {
    "" => [".", "", ""], "/" => ["/", "/", ""], "a" => [".", "a", ""], "/a.rb" => ["/", "a.rb", ".rb"],
    "//a//b.tar.gz//" => ["/a", "b.tar.gz", ".gz"], "a/.profile" => ["a", ".profile", ""],
    "a.b/c." => ["a.b", "c.", "."]
  }.each do |path, parts|
    assert_equal parts, [File.dirname(path), File.basename(path), File.extname(path)], path
  end
  assert_equal %w[a a.b .rb /a], [File.basename("a.b", ".*"), File.basename("a.b", ".c"), File.basename(".rb", ".rb"),
                                  File.dirname("/a/b/c", 2)]
end

test "join leaves one separator at each seam" do
  assert_equal %w[a/b a/b a//b /b a/ a/b/c], [%w[a b], %w[a// /b], %w[a// b], ["", "b"], ["a", ""], ["a", [%w[b], "c"]]]
    .map { |parts| File.join(*parts) }
end

test "expand_path agrees with a stack of names" do
  random = Random.new(2)
  200.times do
    names = Array.new(random.rand(8)) { ["a", "é", ".", "..", "...", ""].sample(random:) }
    stack = %w[x y]
    names.each { |name| name == ".." ? stack.pop : ["", "."].include?(name) || stack.push(name) }
    assert_equal "/#{stack.join("/")}", File.expand_path([".", *names].join("/"), "/x/y")
  end
  assert_equal File.join(Dir.pwd, "~"), File.absolute_path("~")
end

test "a NUL never reaches the system" do
  %i[read exist? stat unlink expand_path realpath basename join].each do |name|
    assert_raises(ArgumentError, /null byte/) { File.public_send(name, "a\0b") }
  end
end

test "fnmatch agrees with a regexp" do
  random = Random.new(3)
  tokens = { "a" => "a", "é" => "é", "*" => "[^/]*", "?" => "[^/]", "[a-b]" => "[ab]", "[!a]" => "[^a/]", "/" => "/",
             "\\*" => "\\*", "{a,bb}" => "(?:a|bb)" }
  400.times do
    pattern = Array.new(random.rand(5)) { tokens.keys.sample(random:) }
    next if pattern.join.include?("**/")

    path = Array.new(random.rand(5)) { %w[a b é / *].sample(random:) }.join
    assert_equal path.match?(/\A#{tokens.values_at(*pattern).join}\z/),
                 File.fnmatch?(pattern.join, path, File::FNM_PATHNAME | File::FNM_EXTGLOB), [pattern.join, path]
  end
end

test "fnmatch hides dot files, crosses folders with **, and does not explode" do
  refute File.fnmatch?("*", ".a")
  assert File.fnmatch?("*", ".a", File::FNM_DOTMATCH)
  assert File.fnmatch?("a/**/c", "a/b/b/c", File::FNM_PATHNAME)
  refute File.fnmatch?("#{"*a" * 40}b", "a" * 200)
end

test "Pathname needs no require" do
  assert_equal "/a/c", (Pathname("/a/b") + "../c").to_s
end

test "methods that load their library on first use cause no warning" do
  assert_equal ["#<Pathname:a>\n", ""], run_ruby("pp Pathname('a')", "--disable-gems", "-w").first(2)
end
