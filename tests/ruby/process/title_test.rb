require_relative "../support/check"

test "a title may be far longer than the command line, and the environment survives it" do
  ["$0 = title", "Process.setproctitle(title)"].each do |statement|
    out, = run_ruby(nil, env: { "FILLER" => "f" * 2000 }, stdin: <<~RUBY)
      before = [ENV.to_h, `env`]
      ["t" * 1000, "short", "u" * 900].each do |title|
        #{statement}
        p File.read("/proc/self/cmdline").delete("\\0") == title
      end
      p before == [ENV.to_h, `env`]
    RUBY
    assert_equal "true\n" * 4, out
  end
end

test "a title longer than the arguments and the environment together is cut" do
  out, = run_ruby('$0 = "t" * 3_000_000; p $0.size, File.read("/proc/self/cmdline").delete("\0").squeeze')
  assert_equal %(3000000\n"t"\n), out
end
