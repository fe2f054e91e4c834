# frozen_string_literal: true

require_relative "comparison"

# The times of several sides on many benchmarks, printed a row of Markdown at a time, and the geometric means of their ratios.
class ScoreTable
  Pairing = Struct.new(:side, :peer, :least_mean, :least_each) do
    def label = "#{peer} / #{side}"
  end

  def initialize(names, pairings)
    @names = names
    @pairings = pairings.select { |pairing| names.include?(pairing.side) && names.include?(pairing.peer) }
    @rows = []
    headings = @names.map { |name| "#{name} ms" } + @pairings.map(&:label)
    @widths = headings.map(&:size)
    print_row("Benchmark", *headings)
    print_row("---", *["--:"] * headings.size)
  end

  # Each round has every side's time by name.
  def add(name, category, rounds)
    times = @names.map { |side| Comparison.median(rounds.map { |round| round[side] }) }
    ratios = @pairings.map { |pair| Comparison.median(rounds.map { |round| round[pair.peer].fdiv(round[pair.side]) }) }
    @rows << [name, category, ratios]
    print_row(name, *times.map { |time| format(time < 10 ? "%.3f" : "%.1f", time) }, *ratios.map { |ratio| format("%.2f", ratio) })
  end

  def print_summary
    return if @rows.empty? || @pairings.empty?

    @rows.group_by { |_, category| category }.sort.push(["all", @rows]).each do |category, rows|
      print_row("Mean of #{rows.size}: #{category}", *[""] * @names.size, *means(rows).map { |mean| format("%.2f", mean) })
    end
    medians = @rows.map(&:last).transpose.map { |ratios| format("%.2f", Comparison.median(ratios)) }
    print_row("Median of #{@rows.size}", *[""] * @names.size, *medians)
    puts
    @pairings.each_with_index { |pairing, column| print_verdicts(pairing, column) }
  end

  private

  def means(rows) = rows.map(&:last).transpose.map { |ratios| Math.exp(ratios.sum { |ratio| Math.log(ratio) } / ratios.size) }

  def print_verdicts(pairing, column)
    puts "  #{pairing.label}, mean at least #{pairing.least_mean}: #{means(@rows)[column] >= pairing.least_mean ? "met" : "MISSED"}"
    return unless pairing.least_each

    slow = @rows.select { |*, ratios| ratios[column] < pairing.least_each }.map(&:first)
    puts "  #{pairing.label}, each at least #{pairing.least_each}: #{slow.empty? ? "met" : "MISSED by #{slow.join(", ")}"}"
  end

  def print_row(name, *cells)
    puts "| #{[name.ljust(24), *cells.zip(@widths).map { |cell, width| cell.rjust(width) }].join(" | ")} |"
  end
end
