# frozen_string_literal: true

require "prong/installed_gems"

module Prong
  module Server
    # What `prong check` says about the gems of a bundle. It reads their binaries, and loads none.
    class GemCheck
      def initialize(definition, environment)
        @specs = definition.specs.sort_by(&:name)
        @absent = (definition.locked_gems&.specs || []).map(&:name).uniq - @specs.map(&:name)
        groups = [:default, environment.to_sym]
        wanted = definition.current_dependencies.select { it.groups.intersect?(groups) && it.autorequire != [] }
        @needed = with_dependencies(wanted.map(&:name))
      end

      # Prints a line for each finding, and returns the gems that the application needs and that cannot load.
      def report
        blocking = @specs.reject { |spec| report_gem(spec) }
        puts "Not examined, as this bundle leaves them out: #{@absent.join(', ')}" if @absent.any?
        blocking.map(&:name)
      end

      private

      def with_dependencies(names)
        by_name = @specs.to_h { [it.name, it] }
        names.each { |name| names.concat((by_name[name]&.runtime_dependencies || []).map(&:name) - names) }
      end

      # Returns whether the application can do with the gem as it is.
      def report_gem(spec)
        title = "#{spec.name} #{spec.version}"
        if spec.source.is_a?(::Bundler::Source::Rubygems) && Gems.stands_in?(spec.name, spec.version)
          puts "#{title}: Prong's built-in library stands in for its extension"
          return true
        end
        binaries(spec).map { |name, paths| report_binary(spec, "#{title}: #{name}", paths) }.all?
      end

      # A binary that was tried while the application loaded has either stopped it, or has a fallback.
      def report_binary(spec, title, paths)
        refusal, unimplemented = Installation.examine_extension(paths.first)
        puts "#{title} imports names that raise NotImplementedError if called: #{unimplemented.join(', ')}" if !refusal && unimplemented.any?
        return true unless refusal

        tried = Installation.required_extensions.any? { |tried_path| paths.any? { File.identical?(it, tried_path) } }
        needed = @needed.include?(spec.name)
        puts "#{title} cannot load: #{refusal}#{' (the Gemfile does not require it in this environment)' unless needed}"
        tried || !needed
      end

      # By the name that requires it. A precompiled gem has a folder for each version of Ruby.
      def binaries(spec)
        found = spec.full_require_paths.flat_map { |folder| Dir.glob("**/*.so", base: folder).map { [it, File.join(folder, it)] } }
        ours = found.select { |name, _| [nil, RUBY_VERSION[/\d+\.\d+/]].include?(name[%r{(?:\A|/)(\d+\.\d+)(?:\.\d+)?/}, 1]) }
        ours.group_by(&:first).transform_values { it.map(&:last) }
      end
    end
  end
end
