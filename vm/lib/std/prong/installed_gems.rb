# frozen_string_literal: true

# What Prong has to know of the installed gems before RubyGems is loaded, which most programs never need.
module Prong
  module Gems
    API_VERSION = RUBY_VERSION.sub(/\d+\z/, "0").freeze

    # Gems with a C extension that Prong has its own version of. It stands in for whichever version is asked for.
    BUILT_IN = %w[
      bcrypt bigdecimal cgi date digest erb etc fcntl io-console io-nonblock io-wait json monitor openssl pathname pg prism
      psych set sqlite3 stringio strscan zlib
    ].freeze

    # The gem folders of the `ruby` on PATH, and the ones that distributions use.
    def self.cruby_directories
      ruby = ENV.fetch("PATH", "").split(":").map { |folder| "#{folder}/ruby" }.find { |path| File.executable?(path) }
      roots = [*(File.expand_path("../../lib/ruby", File.realpath(ruby)) if ruby), "/usr/local/lib/ruby", "/var/lib"]
      roots.uniq.map { |root| "#{root}/gems/#{API_VERSION}" }.select { |path| File.directory?(path) }
    end

    def self.library = @library ||= File.dirname(File.realpath(Installation.specifications))

    # Matches the files of the copy of a gem that ships with Prong.
    def self.shipped_files(name)
      %r{\A#{Regexp.escape(library)}/(stdlib|rack)/#{Regexp.escape(name).gsub('\\-', '[-/]')}(/|\.rb)}i
    end

    # `require` calls this when it has found a file. As on CRuby, an installed gem then takes the place of
    # the shipped copy. Returns whether one did, or nil if none ever will.
    def self.activate_preferred(path)
      return if preferred.empty? || Object.const_defined?(:Bundler)

      name, version = preferred.find { |candidate, _| shipped_files(candidate).match?(path) }
      return false unless name

      preferred.delete(name)
      !Gem.loaded_specs.key?(name) && !loaded_default(name) && gem(name, version.join("."))
    rescue LoadError # Its dependencies cannot be had.
      false
    end

    # The versions of the installed gems that are newer than the shipped ones. CRuby ships no Rack, so any Rack counts.
    def self.preferred
      @preferred ||= begin
        shipped = newest_versions([Installation.specifications]).except(*BUILT_IN, "bundler", "rubygems-update")
        installed = newest_versions(homes.map { |home| "#{home}/specifications" })
        installed.slice(*shipped.keys).select { |name, version| (version <=> shipped[name]).then { name == "rack" ? it != 0 : it > 0 } }
      end
    end

    def self.newest_versions(folders)
      files = folders.flat_map do |folder|
        Dir.children(folder)
      rescue SystemCallError
        []
      end
      files.each_with_object({}) do |file, versions|
        next unless /\A(?<name>.+)-(?<number>\d+(?:\.\d+)*)\.gemspec\z/ =~ file.scrub

        versions[name] = [number.split(".").map(&:to_i), *[versions[name]].compact].max
      end
    end

    # The folders of Gem.path.
    def self.homes
      path = ENV.fetch("GEM_PATH", ":")
      user = ENV.fetch("HOME", "")
      usual = ["#{user}/.gem", "#{ENV.fetch('XDG_DATA_HOME', "#{user}/.local/share")}/gem"].map { "#{it}/ruby/#{API_VERSION}" }
      [*ENV.fetch("GEM_HOME", nil), *path.split(":"), *(usual + cruby_directories if path.end_with?(":"))]
    end
    private_class_method :preferred, :newest_versions, :homes
  end
end
