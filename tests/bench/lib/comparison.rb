# frozen_string_literal: true

# A measurement could not be made. It stops one benchmark, and the others go on.
class BenchError < StandardError; end

# The figures of several sides over alternating rounds, and the ratios between them.
class Comparison
  def self.median(values)
    sorted = values.sort
    (sorted[(sorted.size - 1) / 2] + sorted[sorted.size / 2]) / 2.0
  end

  # For each round, what the block gives for each side, by name. Every other round goes backwards.
  def self.alternate(sides, rounds)
    Array.new(rounds) { |round| (round.even? ? sides : sides.reverse).to_h { |side| [side.name, yield(side)] } }
  end

  # The block measures one side once, and returns its figures by name.
  def initialize(sides, rounds, &)
    @rounds = Comparison.alternate(sides, rounds, &)
    print_medians unless sides.empty?
  end

  # Prints side / other for a figure. Given several others, it takes the best of them in each round.
  def ratio(figure, side, others, at_least: nil, at_most: nil)
    others = Array(others) & names
    return unless names.include?(side) && others.any?

    ratios = @rounds.map do |round|
      theirs = others.map { |other| round[other].fetch(figure) }
      round[side].fetch(figure).fdiv(at_most ? theirs.min : theirs.max)
    end
    against = others.one? ? others.first : "the best peer"
    print_verdict("#{figure}: #{side} / #{against}", ratios, at_least, at_most)
  end

  # Prints one side's own figure against a bound.
  def bound(figure, side, at_least: nil, at_most: nil)
    return unless names.include?(side)

    print_verdict("#{figure}: #{side}", @rounds.map { |round| round[side].fetch(figure) }, at_least, at_most)
  end

  private

  def names = @rounds.first.keys
  def number(value) = value >= 1000 || value == value.round ? value.round.to_s : format("%.2f", value)

  def print_medians
    figures = @rounds.first.values.first.keys
    rows = names.map do |name|
      [name, *figures.map { |figure| number(Comparison.median(@rounds.map { |round| round[name].fetch(figure) })) }]
    end
    rows.unshift(["", *figures])
    widths = rows.transpose.map { |column| column.map(&:size).max + 2 }
    rows.each { |name, *cells| puts "  #{name.ljust(widths.first)}#{cells.zip(widths.drop(1)).map { |cell, width| cell.rjust(width) }.join}" }
  end

  def print_verdict(label, values, at_least, at_most)
    value = Comparison.median(values)
    verdict = if at_least then "at least #{number(at_least)}: #{value >= at_least ? "met" : "MISSED"}"
              elsif at_most then "at most #{number(at_most)}: #{value <= at_most ? "met" : "MISSED"}"
              end
    puts format("  %-58s %8s   %s", label, number(value), verdict).rstrip
  end
end
