# autoload: Enumerator::Slicing
# Enumerable's ways of cutting a sequence into runs.
module Enumerator::Slicing
  class << self
    def chunk(items, classify)
      Enumerator.new do |yielder|
        current = nil
        dynamic(items).each do |packed|
          key = classify.call(packed)
          next current[1] << packed if current && key != :_alone && Primitive.enumerable_equal(current[0], key)

          yielder << current if current
          current = key.nil? || key == :_separator ? nil : [checked_key(key), [packed]]
        end
        yielder << current if current
        nil
      end
    end

    def between(items, cuts) = runs(items) { |run, item| run && cuts.call(run.last, item) }

    def before(items, pattern, block)
      test = predicate(pattern, block)
      runs(items) { |_run, item| test.call(item) }
    end

    def after(items, pattern, block)
      test = predicate(pattern, block)
      Enumerator.new do |yielder|
        run = []
        dynamic(items).each do |packed|
          run << packed
          next unless test.call(packed)

          yielder << run
          run = []
        end
        yielder << run unless run.empty?
        nil
      end
    end

    private

    def checked_key(key)
      return key unless Symbol === key && key != :_alone && key.start_with?("_")

      raise "symbols beginning with an underscore are reserved"
    end

    def predicate(pattern, block)
      raise ArgumentError, "both pattern and block are given" if block && !pattern.empty?
      raise ArgumentError, "wrong number of arguments (given #{pattern.length}, expected 1)" unless block || pattern.length == 1

      block || proc { |item| dynamic(pattern[0]) === item }
    end

    def runs(items, &starts)
      Enumerator.new do |yielder|
        run = nil
        dynamic(items).each do |packed|
          if starts.call(run, packed) && run
            yielder << run
            run = nil
          end
          (run ||= []) << packed
        end
        yielder << run if run
        nil
      end
    end
  end
end
