# frozen_string_literal: true

module Gem
  # Bundler requires this file. Tools use it to reach a gem that comes with Ruby but is not in the Gemfile.
  module BUNDLED_GEMS
    class << self
      # Adds the newest installed version of the gem to the running bundle.
      def force_activate(name)
        activate(Dependency.new(name)) or warn "Failed to activate #{name}, please install it with 'gem install #{name}'"
      end

      private

      def activate(dependency)
        return true if Gem.loaded_specs.key?(dependency.name)

        spec = installed(dependency).max_by(&:version) or return false
        return false unless spec.runtime_dependencies.all? { activate(it) }

        Gem.loaded_specs[spec.name] = spec
        Gem.add_to_load_path(*spec.full_require_paths)
        true
      end

      # Bundler hides the other gems from Specification.find_by_name.
      def installed(dependency)
        (Gem.path | Gem.default_path)
          .flat_map { |home| Util.glob_files_in_dir("#{dependency.name}-*.gemspec", File.join(home, "specifications")) }
          .filter_map { Specification.load(it) }
          .select { dependency.matches_spec?(it) && !it.missing_extensions? }
      end
    end
  end
end
