module GC
  def garbage_collect(**) = GC.start(**)

  class << self
    def count = stat(:count)
    def total_time = stat(:total_pause_ns)
    def measure_total_time = @measure_total_time != false

    # Pauses are always timed, since they pace the collector.
    def measure_total_time=(wanted)
      @measure_total_time = wanted ? true : false
    end

    def latest_gc_info(request = nil) = pick(Primitive.gc_latest_collection, request)

    def config(settings = nil)
      raise ArgumentError, "wrong argument type #{settings.class} (expected Hash)" unless Hash === (settings ||= {})
      raise ArgumentError, 'Attempting to set read-only key "Implementation"' if settings.key?(:implementation)

      Primitive.gc_allows_major(settings[:rgengc_allow_full_mark]) if settings.key?(:rgengc_allow_full_mark)
      { rgengc_allow_full_mark: Primitive.gc_allows_major, implementation: +"prong" }
    end

    # Every object that can move does, so there is nothing for the keywords to choose.
    def verify_compaction_references(toward: nil, double_heap: false, expand_heap: false)
      Primitive.gc_move_everything.tap { verify_internal_consistency }
    end

    def stat_heap(index = nil, request = nil)
      all = Primitive.gc_size_classes
      raise TypeError, "non-hash given" if index.nil? && Symbol === request
      return pick(all, request) if index.nil?
      raise TypeError, "heap_name must be nil or an Integer" unless Integer === index

      pick(all.fetch(index) { raise ArgumentError, "size pool index out of range" }, request)
    end

    private def pick(figures, request)
      case request
      when nil then figures
      when Symbol then figures.fetch(request) { raise ArgumentError, "unknown key: #{request}" }
      when Hash then request.update(figures)
      else raise TypeError, "non-hash or symbol given"
      end
    end
  end
end

module ObjectSpace
  def garbage_collect(**) = GC.start(**)
  module_function :garbage_collect
end
