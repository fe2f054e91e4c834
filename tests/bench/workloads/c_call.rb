# Calls of a C method that does next to nothing. Prints JSON.
require_relative "../../ruby/capi/support/build"
require build_extension(File.expand_path("../../ruby/capi/boxes.c", __dir__))

CALLS = 10_000

def call_often(box)
  index = 0
  while index < CALLS
    box.get
    box.get
    box.get
    box.get
    index += 4
  end
end

box = Boxes::Plain.new
times = Array.new(3000) do
  started = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
  call_often(box)
  Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond) - started
end
puts %({"ns":#{times.sort[times.size / 2].fdiv(CALLS)}})
