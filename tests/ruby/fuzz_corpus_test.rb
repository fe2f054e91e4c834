# Replays the corpora of the fuzzers that run inside the VM, and every truncation of each input.
require_relative "support/check"
require_relative "../fuzz/json"
require_relative "../fuzz/marshal"

{ "json" => JsonFuzz, "marshal" => MarshalFuzz }.each do |name, driver|
  test "the #{name} corpus" do
    inputs = Dir.glob(File.expand_path("../fuzz/#{name}_corpus/*", __dir__)).map { |path| File.binread(path) }
    assert(inputs.count { |input| driver.check(input) } >= 3)
    inputs.each { |input| input.bytesize.times { |length| driver.check(input.byteslice(0, length)) } }
  end
end
