# frozen_string_literal: true

# Something for each of the admin port's instruments to find, under names that are awkward to print.
module Shop
  Leak = Struct.new(:number)
  LEAKS = []
end

def gate_open?(name) = File.exist?("gate-#{name}")

eval("def hog(gate) = (100_000.times { _1 } until gate_open?(gate))", binding, "odd;\"\n\xFF.rb", 1)

Prong.after_fork { Thread.new { sleep }.name = "<img src=x>\"\\\n\xFF" }

run lambda { |env|
  case env["PATH_INFO"]
  when "/leak" then 100.times { Shop::LEAKS << Shop::Leak.new(_1) }
  when "/hog" then hog(env["QUERY_STRING"])
  when "/sleep" then sleep 0.01
  when "/thread" then Thread.new { sleep 0.001 }
  when "/stuck" then "x".crypt("$6$rounds=999999999$salt") # Minutes in one C call, with the GVL.
  when "/collect" then GC.start
  end
  [200, {}, []]
}
