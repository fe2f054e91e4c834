# frozen_string_literal: true

# What Prong has to know of the installed gems before RubyGems is loaded, which most programs never need.
module Prong
  module Gems
    API_VERSION = RUBY_VERSION.sub(/\d+\z/, "0").freeze

    # The gems whose extension Prong has built in, each with the versions that it stands in for, and the features that it
    # provides. The version that ships with Prong need not be installed. Another of these versions keeps its own Ruby
    # files, and any version that is not listed loads its own extension.
    BUILT_IN = {
      "bcrypt" => ["3.1.22".."3.1.22", %w[bcrypt_ext.so]],
      "bigdecimal" => ["4.0.1".."4.0.1", %w[bigdecimal.so]],
      "cgi" => ["0.5.2".."0.5.2", %w[cgi/escape.so]],
      "date" => ["3.5.1".."3.5.1", %w[date/formatter.so]],
      "digest" => ["3.2.1".."3.2.1", %w[digest.so]],
      "erb" => ["6.0.0".."6.0.7", %w[erb/escape.so]],
      "etc" => ["1.4.6".."1.4.6", %w[etc.so]],
      "fcntl" => ["1.3.0".."1.3.0", %w[fcntl.so]],
      "io-console" => ["0.8.2".."0.8.2", %w[io/console.so]],
      "io-nonblock" => ["0.3.2".."0.3.2", []],
      "io-wait" => ["0.4.0".."0.4.0", []],
      "json" => ["2.18.0".."2.19.9", %w[json/ext/parser.so json/ext/generator.so]],
      "openssl" => ["4.0.2".."4.0.2", %w[openssl.so]],
      "prism" => ["1.8.1".."1.8.1", %w[prism/prism.so]],
      "psych" => ["5.3.1".."5.3.1", %w[psych.so]],
      "stringio" => ["3.2.0".."3.2.0", %w[stringio.so]],
      "strscan" => ["3.1.3".."3.1.8", %w[strscan.so]],
      "zlib" => ["3.2.3".."3.2.3", %w[zlib.so]]
    }.freeze

    def self.stands_in?(name, version)
      versions, = BUILT_IN[name]
      return false unless versions && /\A\d+(\.\d+)*\z/.match?(version.to_s)

      first, last, asked = [versions.begin, versions.end, version.to_s].map { it.split(".").map(&:to_i) }
      (first..last).cover?(asked)
    end

    # `require` calls this when it has found a binary with the name of a built-in library. A gem from Git or a local
    # path has no version in its folder's name, and may differ from every release.
    def self.stands_in_for_binary?(path)
      path.scrub.scan(%r{/([a-z-]+)-(\d[\w.]*)(?:-[\w-]+)?(?=/)}).any? { |name, version| stands_in?(name, version) }
    end

    def self.built_in_loaded?(name) = BUILT_IN.key?(name) && $LOADED_FEATURES.intersect?(BUILT_IN[name].last)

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
        shipped = newest_versions([Installation.specifications]).except(*BUILT_IN.keys, "pathname", "set", "bundler", "rubygems-update")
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
