# Makes gem folders and bundles, without RubyGems.
require_relative "check"
require "fileutils"
require "tmpdir"

TEST_GEMS = ENV.fetch("PRONG_TEST_GEMS") { File.expand_path("../../../vendor/test-gems", __dir__) }

def write_file(path, text)
  FileUtils.mkdir_p(File.dirname(path))
  File.write(path, text)
end

def install(home, name, version, files, extensions: [], needs: {})
  files.each { |path, text| write_file("#{home}/gems/#{name}-#{version}/lib/#{path}", text) }
  write_file("#{home}/specifications/#{name}-#{version}.gemspec", <<~RUBY)
    # -*- encoding: utf-8 -*-
    # stub: #{name} #{version} ruby lib
    #{"# stub: #{extensions.first}" if extensions.any?}
    Gem::Specification.new("#{name}", "#{version}") do |spec|
      spec.executables = ["bundle"] if spec.name == "bundler"
      spec.extensions = #{extensions}
      spec.installed_by_version = "4.0.0"
      #{needs}.each { |other, versions| spec.add_dependency(other, versions) }
    end
  RUBY
end

# Leaves what a Ruby with that version of the extension API would after compiling the gem.
def mark_built(home, api, full_name, files = {})
  { "gem.build_complete" => "", **files }.each { |path, text| write_file("#{home}/extensions/#{RUBY_PLATFORM}/#{api}/#{full_name}/#{path}", text) }
end

# `gems` gives each name its version, and `options` the rest of its line in the Gemfile. Returns the environment.
def lock(project, gems, options = {})
  File.write("#{project}/Gemfile", %(source "file://#{project}/repository"\n#{gems.keys.map { "gem '#{it}'#{options[it]}\n" }.join}))
  File.write("#{project}/Gemfile.lock", <<~TEXT)
    GEM
      remote: file://#{project}/repository/
      specs:
    #{gems.sort.map { |name, version| "    #{name} (#{version})\n" }.join}
    PLATFORMS
      ruby

    DEPENDENCIES
    #{gems.keys.sort.map { "  #{it}\n" }.join}
    BUNDLED WITH
       2.6.0
  TEXT
  { "BUNDLE_GEMFILE" => "#{project}/Gemfile", "BUNDLE_PATH" => "vendor/bundle", "BUNDLE_FROZEN" => "true", "HOME" => project, "GEM_PATH" => "" }
end

# Yields a project's folder, and its bundle's.
def with_project = Dir.mktmpdir { yield it, "#{it}/vendor/bundle/ruby/4.0.0" }
