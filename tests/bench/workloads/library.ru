# An ordinary Roda service: a routing tree, typed params, JSON and an escaped ERB page in a layout.
require "erb"
require "json"
require "roda"

Book = Data.define(:id, :title, :author, :year, :subjects) do
  def summary = "#{title} (#{author}, #{year})"
end

class Library < Roda
  SUBJECTS = %w[history poetry science travel].freeze
  BOOKS = Array.new(500) do |i|
    Book.new(i, "Tales & <verses> #{i}", "Author #{i % 40}", 1900 + i * 7 % 120, SUBJECTS.rotate(i).first(2))
  end
  SHELVES = SUBJECTS.to_h { |subject| [subject, BOOKS.select { |book| book.subjects.include?(subject) }.first(60)] }

  LAYOUT = "<!doctype html><title><%= h @title %></title><main><%= yield %></main>"
  SHELF = <<~ERB
    <h1><%= h @title %></h1>
    <ol><% books.each_with_index do |book, index| %>
      <li class="<%= index.even? ? "even" : "odd" %>"><a href="/books/<%= book.id %>"><%= h book.summary %></a></li>
    <% end %></ol>
  ERB

  plugin :default_headers, "x-content-type-options" => "nosniff"
  plugin :h
  plugin :json
  plugin :render, layout: { inline: LAYOUT }
  plugin :typecast_params

  route do |r|
    r.root { "The library" }

    r.on "books" do
      r.get Integer do |id|
        BOOKS[id]&.then { |book| book.to_h.merge(summary: book.summary) }
      end
    end

    r.get "shelves", String do |subject|
      next unless (shelf = SHELVES[subject])

      @title = "Books on #{subject}"
      view inline: SHELF, locals: { books: shelf.sort_by(&:year).first(typecast_params.pos_int("count", 10)) }
    end
  end
end

run Library.freeze.app
