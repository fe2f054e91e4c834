# frozen_string_literal: true

benchmark "c-call", "a call of an extension's method that does next to nothing" do
  results = compare(runtimes) { |side| { "ns" => side.run("c_call.rb")[:ns] } }
  results.ratio "ns", "Prong", "YJIT", at_most: 0.5
end

benchmark "nodes", "the worst stall beside 20,000 and 200,000 live nokogiri nodes" do
  Peers.provide("nokogiri")
  sides = [Runtime.prong(build, "Prong", Peers.environment), Runtime.yjit(Peers.environment)]
  [20_000, 200_000].each do |count|
    results = compare(sides, rounds: STALL_ROUNDS) do |side|
      figures = side.run("nodes.rb", count)
      { "worst ms" => figures[:worst_us] / 1000.0, "tenth worst ms" => figures[:tenth_worst_us] / 1000.0, "total ms" => figures[:total_ms] }
    end
    results.bound "worst ms", "Prong", at_most: 1 if count == 20_000
    results.ratio "total ms", "Prong", "YJIT"
  end
end
