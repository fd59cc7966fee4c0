// How the report looks, and how computed sections are set. content.json is written by
// tidesort/report/formats/typst.py. Its strings are shown as they are, never read as markup.
#let computed = json("content.json")
#let fact(name) = computed.facts.at(name)

#let report(title: none, abstract: none, body) = {
  set document(title: title, author: "The tidesort project", date: none)
  set page(paper: "a4", margin: (x: 2.1cm, y: 2.2cm), numbering: "1")
  set text(size: 10.5pt)
  set par(justify: true)
  set heading(numbering: "1")
  show heading: set block(above: 1.5em, below: 0.9em)
  show figure: set block(above: 1.3em, below: 1.3em)
  show figure.caption: set text(size: 9.5pt)
  show figure.caption: set align(left)
  show figure.where(kind: table): set figure.caption(position: top)
  align(center, text(size: 18pt, weight: "bold", title))
  pad(x: 1.4cm, y: 0.4cm, text(size: 10pt, abstract))
  body
}

#let ruled(header, rows, labels) = {
  let prose = labels == header.len()
  set text(size: if header.len() > 10 { 7pt } else { 9pt }, hyphenate: false)
  set par(justify: false)
  show table.cell: set block(breakable: false)
  table(
    columns: header.len(),
    align: (column, _) => if column < labels { left } else { right },
    inset: (x: 4.5pt, y: if prose { 3.5pt } else { 2.8pt }),
    stroke: (_, row) => if prose and row > 1 { (top: 0.3pt + luma(190)) },
    table.header(table.hline(stroke: 0.8pt), ..header.map(strong), table.hline(stroke: 0.5pt)),
    ..rows.flatten().map(cell => table.cell(breakable: false, cell)),
    table.hline(stroke: 0.8pt),
  )
}

#let set-block(item) = if item.kind == "chart" {
  figure(image(item.file, width: 100%), caption: item.caption)
} else if item.kind == "table" {
  show figure: set block(breakable: item.rows.len() > 16)
  show figure.caption: set block(sticky: true)
  figure(ruled(item.header, item.rows, item.labels), kind: table, caption: item.caption)
} else if item.kind == "listing" {
  raw(item.text, block: true)
} else {
  block(sticky: true, par(item.text))
}

#let results() = for section in computed.sections {
  heading(section.title)
  section.blocks.map(set-block).join()
}
