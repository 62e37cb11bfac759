/** Few enough to check by eye, with the columns of `ARTICLES`. */
export const VOLCANOES = [
  { id: 'hekla', title: 'Volcanoes', body: 'Geothermal heat.', year: 2004, topic: 'Rocks' },
  { id: 'io', title: 'Moons', body: 'Io has a volcano or two.', year: 1979, topic: 'Stars' },
  { id: 'two\nlines', title: 'Yeast', body: 'It buds.', year: 2010, topic: 'Cells' },
]
