// Lays out what page.c wrote. All wording and rounding is done there, by the report's sections.

const [header, ...sections] = JSON.parse(document.getElementById('report').textContent);

const words = ({style, text}) => html('span', {class: style}, text);

function block(data) {
  if (data.line) return html('p', {}, data.line.map(words));
  if (data.portions) return portions(data.portions);
  if (data.chart) return CHARTS[data.chart](data);
  return data.title ? html('details', {}, html('summary', {}, data.title), table(data)) : table(data);
}

function section({title, prompt, choices}) {
  const views = choices.map(({label, blocks}) => ({label, make: () => blocks.map(block)}));
  return views.length > 0 && html('section', {}, html('h2', {}, title), chooser(prompt, views));
}

const [{line: title}, ...remarks] = header.choices[0].blocks;
document.title = `npuprof: ${title[0].text}`;
fill(document.querySelector('main'), {}, [
  html('header', {}, html('h1', {}, title.map(words)), remarks.map(block)),
  sections.map(section),
]);
