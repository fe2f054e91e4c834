# autoload: GC::Profiler
module GC
  # A record is one pause, so an incremental collection has several.
  module Profiler
    HEADING = "Index    Invoke Time(sec)       Use Size(byte)     Total Size(byte)         Total Object                    GC Time(ms)\n"
    private_constant :HEADING

    class << self
      def enabled? = @enabled || false
      def enable = Primitive.gc_set_profiling(@enabled = true)
      def disable = Primitive.gc_set_profiling(@enabled = false)
      def clear = Primitive.gc_clear_profile
      def raw_data = enabled? ? Primitive.gc_profiled_pauses : nil
      def total_time = (raw_data || []).sum(0.0) { |pause| pause[:GC_TIME] }

      def result
        pauses = raw_data
        return +"" if pauses.nil? || pauses.empty?

        rows = pauses.map.with_index(1) do |pause, index|
          figures = pause.values_at(:GC_INVOKE_TIME, :HEAP_USE_SIZE, :HEAP_TOTAL_SIZE, :HEAP_TOTAL_OBJECTS)
          format("%5d %19.3f %20d %20d %20d %30.20f\n", index, *figures, pause[:GC_TIME] * 1000)
        end
        "GC #{GC.count} invokes.\n#{HEADING}#{rows.join}"
      end

      def report(output = $stdout)
        dynamic(output) << result
        nil
      end
    end
  end
end
