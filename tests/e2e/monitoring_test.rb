# frozen_string_literal: true

require_relative "support/server"

# What Prometheus and a browser make of the admin port. `scripts/setup monitoring` installs the two.
class MonitoringTest < ServerTest
  BROWSER_FLAGS = %w[--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
                     --disable-component-update --disable-sync].freeze

  def server = Server.shared("inspected.ru", "-w", "2")

  def program(name)
    ENV.fetch("PATH").split(":").map { File.join(_1, name) }.find { File.executable?(_1) } or skip "#{name} is not installed"
  end

  def test_promtool_accepts_the_metrics
    server.request("/collect")
    metrics = server.admin("/metrics").body
    assert_includes metrics, 'name="<img src=x>\\"\\\\\\n'
    output, status = Open3.capture2e(program("promtool"), "check", "metrics", stdin_data: metrics, binmode: true)
    assert_equal ["", true], [output, status.success?]
  end

  def test_every_figure_of_the_vm_is_a_metric
    metrics = server.admin("/metrics").body
    keys = server.admin("/vm/stat").json.dig("workers", 0, "stat").keys
    assert_empty(keys.reject { metrics.match?(/^prong_(vm_)?#{_1.delete_suffix("_ns")}/) })
  end

  def test_the_dashboard_is_one_page_that_can_reach_only_the_admin_port
    page = server.admin("/", headers: { "Accept" => "text/html,*/*" })
    assert_match(/\Adefault-src 'none'; connect-src 'self';/, page["content-security-policy"])
    refute_match(%r{https?://|\ssrc=}, page.body)
  end

  def test_a_browser_fills_in_the_dashboard_and_names_stay_text
    flags = [*BROWSER_FLAGS, *("--no-sandbox" if Process.euid.zero?), "--user-data-dir=#{server.path("browser")}"]
    page, errors, = Open3.capture3(program("chromium"), *flags, "--virtual-time-budget=500", "--dump-dom",
                                   "http://127.0.0.1:#{server.admin_port}/", binmode: true)
    shown = page[%r{<header>.*</main>}m] or flunk errors
    assert_includes shown, "pid #{server.pid} "
    server.serving_pids.each { assert_includes shown, "pid #{_1}<" }
    assert_match(/\d+ pages, \d+ sealed/, shown)
    assert_includes shown, "</span>&lt;img src=x&gt;"
  end
end
