# frozen_string_literal: true

module OpenSSL
  class Config
    include Enumerable

    def self.parse(text) = allocate.__send__(:__load, text.respond_to?(:read) ? text.read : text).freeze
    def self.parse_config(input) = parse(input).then { |config| config.sections.to_h { [it, config[it]] } }
    def self.load(...) = new(...)

    def initialize(path = nil) = __load(path && File.read(path)).freeze
    def initialize_copy(other) = __load(other.to_s).freeze

    def each
      return to_enum unless block_given?

      sections.each { |section| self[section].each { |name, value| yield [section, name, value] } }
      self
    end

    def to_s = sections.map { |section| "[ #{section} ]\n#{self[section].map { "#{_1}=#{_2}\n" }.join}\n" }.join
    def inspect = "#<#{self.class} sections=#{sections.inspect}>"
  end
end
