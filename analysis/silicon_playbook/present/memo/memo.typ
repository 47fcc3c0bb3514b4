// Sets the memo from the JSON that content.py composes. Its strings are never evaluated.
#let memo = json(bytes(sys.inputs.memo))

#let ink = rgb("#1c2430")
#let muted = rgb("#5a6473")
#let rule = rgb("#e3e6eb")
#let panel = rgb("#f5f7fa")
#let accent = rgb("#1f5aa6")
#let tones = (good: rgb("#00684b"), caution: rgb("#7d5200"), bad: rgb("#a33800"), accent: accent)
#let small(body) = text(size: 7.5pt, fill: muted, body)

#let edition = if memo.edition != "" { memo.edition }

#set document(title: memo.title + if edition != none { " (" + edition + ")" }, date: none)
#set text(font: "Inter", size: 9pt, fill: ink, lang: "en", region: "gb", hyphenate: false, features: (calt: 0))
#set par(leading: 0.6em, spacing: 0.9em)
#set list(spacing: 0.8em, marker: text(fill: muted, "•"))
#set page(
  paper: "a4",
  margin: (x: 18mm, top: 16mm, bottom: 20mm),
  footer: context small(grid(
    columns: (1fr, auto),
    column-gutter: 2em,
    if memo.confidential { "Confidential · " } + if edition != none { edition } else { memo.title },
    counter(page).display("1 / 1", both: true),
  )),
)
#show heading: it => block(
  width: 100%, above: 1.7em, below: 0.9em, sticky: true, inset: (bottom: 5pt), stroke: (bottom: 0.5pt + rule),
  text(size: 10.5pt, it.body),
)

// A long name with no space in it may break anywhere, rather than run into the next column.
#show regex("\S{24,}"): it => it.text.clusters().map(box).join()

#let labelled(item) = {
  let (label, ..rest) = item.split(": ")
  if rest.len() > 0 and label.len() <= 24 { strong(label + ": ") + rest.join(": ") } else { item }
}

#let more(line) = if line != "" { block(small(line)) }
#let key((name, colour)) = box(box(width: 6pt, height: 6pt, radius: 1pt, fill: rgb(colour)) + h(3pt) + name)

#let draw(part) = if part.at("cut", default: calc.inf) <= int(sys.inputs.cut) {
  none
} else if part.kind == "section" {
  heading(part.title)
  part.parts.map(draw).join()
} else if part.kind == "columns" {
  block(above: 1.7em, breakable: false, grid(columns: (1fr, 1fr), column-gutter: 14pt, ..part.parts.map(draw)))
} else if part.kind == "note" {
  block(small(part.text))
} else if part.kind == "callout" {
  block(width: 100%, above: 1.3em, inset: 10pt, fill: accent.lighten(94%), stroke: (left: 2.5pt + accent), {
    block(below: 0.7em, text(fill: accent, strong(part.title)))
    text(size: 9.5pt, part.text)
  })
} else if part.kind == "bullets" {
  list(..part.items.map(labelled))
  more(part.more)
} else if part.kind == "table" {
  set text(size: 8pt)
  block(breakable: false, table(
    columns: part.widths.map(share => share * 1fr),
    align: (x, _) => if x in part.numeric { right } else { left },
    inset: (x: 4pt, y: 4.5pt),
    stroke: (_, y) => (bottom: 0.5pt + if y == 0 { muted } else { rule }),
    table.header(..part.header.map(title => small(strong(title)))),
    ..part.rows.flatten(),
  ))
  more(part.more)
} else if part.kind == "figure" {
  block(above: 1.5em, breakable: false, {
    block(below: 0.7em, text(size: 8.5pt, strong(part.title)))
    if part.legend.len() > 0 { block(below: 0.6em, small(part.legend.map(key).join(h(7pt) + " "))) }
    block(below: 0.6em, image(bytes(part.svg), format: "svg", width: 100%, alt: part.alt))
    more(part.note)
  })
}

#let tile(figure) = grid.cell(fill: panel, inset: 8pt, {
  block(below: 0.9em, small(figure.label))
  block(below: 0.8em, text(size: 12.5pt, strong(figure.value)))
  par(leading: 0.4em, small(figure.note))
})

#grid(
  columns: (auto, 1fr),
  column-gutter: 2em,
  align: (left, right),
  text(size: 8pt, fill: accent, tracking: 0.06em, strong(upper(
    "Decision memo" + if memo.confidential { " · Confidential" },
  ))),
  text(size: 8pt, fill: muted, memo.issue),
)
#block(above: 1.1em, below: 1em, text(size: 19pt, strong(memo.title)))
#text(fill: muted, memo.basis)

#block(above: 2em, below: 1.2em, inset: (x: 9pt, y: 5pt), radius: 9pt, fill: tones.at(memo.tone),
  text(fill: white, strong(memo.verdict_name)))
#block(below: 1.6em, text(size: 13.5pt, strong(memo.headline)))
#if memo.figures.len() > 0 {
  grid(columns: (1fr,) * memo.figures.len(), column-gutter: 5pt, ..memo.figures.map(tile))
}
#memo.front.map(draw).join()

#let signatures = block(above: 1.4em, breakable: false, {
  block(below: 3.6em, strong(memo.signing))
  grid(
    columns: (2fr, 2fr, 1fr),
    column-gutter: 14pt,
    ..("Decided by", "Signature", "Date").map(name => grid.cell(
      stroke: (top: 0.5pt + muted), inset: (top: 5pt), small(name),
    )),
  )
})
#if memo.signing != "" { signatures }

// The decision has the first page to itself, unless it has already run over.
#[#metadata(none) <decision-end>]
#context if locate(<decision-end>).page() == 1 { pagebreak(weak: true) }
#memo.evidence.map(draw).join()

#context if here().page() > 4 and sys.inputs.if_too_long != "" { panic(sys.inputs.if_too_long) }
