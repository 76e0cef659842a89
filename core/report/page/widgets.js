// Elements and tables. Names are untrusted, so they only ever become text nodes.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(child => child));
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

const collator = new Intl.Collator('en', {numeric: true});

// A row is an index in each column's texts and numbers. What is unknown comes last in both orders.
function compareBy({column: {texts, numbers}, descending}) {
  const unknown = row => texts[row] === 'N/A';
  return (a, b) => unknown(a) - unknown(b) ||
    (descending ? -1 : 1) * ((numbers[a] ?? 0) - (numbers[b] ?? 0) || collator.compare(texts[a], texts[b]));
}

// Names often differ only at their end. So the end stays, and the style cuts the part before it.
const KEPT_END = 10;
function shortenable(name) {
  const letters = [...name];
  if (letters.length <= 2 * KEPT_END) return name;
  return html('span', {class: 'shortenable'},
    html('span', {}, letters.slice(0, -KEPT_END).join('')), html('span', {}, letters.slice(-KEPT_END).join('')));
}

// The same for a list's option, which can hold only text.
const shortened = label => label.replace(/^(.{40}).{2,}(.{30})$/su, '$1\u2026$2');

function cell({kind, texts, numbers}, row) {
  const text = texts[row];
  if (kind === 'bar') return html('td', {class: kind, title: text}, text !== 'N/A' && shareBar(numbers[row] ?? 0));
  return html('td', {class: kind, title: text}, kind === 'name' ? shortenable(text) : text);
}

function heading(column, order, redraw) {
  const button = html('button', {title: 'Sort'}, column.heading);
  const node = html('th', {class: column.kind}, button);
  button.onclick = () => {
    order.descending = order.column === column ? !order.descending : column.numbers.length > 0;
    order.column = column;
    for (const other of node.parentNode.children) other.removeAttribute('aria-sort');
    node.setAttribute('aria-sort', order.descending ? 'descending' : 'ascending');
    redraw();
  };
  return node;
}

// Sortable and searchable. Only the rows asked for are in the document.
function table({columns, styles}, shown = 16) {
  const rows = [...styles.keys()], order = {};
  const body = html('tbody'), more = html('button', {}, 'Show more'), count = html('span', {class: 'faint'});
  const search = html('input', {type: 'search', placeholder: 'Search', 'aria-label': 'Search'});

  function redraw() {
    const wanted = search.value.toLowerCase();
    const found = rows.filter(row => !wanted || columns.some(({texts}) => texts[row].toLowerCase().includes(wanted)));
    if (order.column) found.sort(compareBy(order));
    body.replaceChildren(
      ...found.slice(0, shown).map(row => html('tr', {class: styles[row]}, columns.map(column => cell(column, row)))));
    count.textContent = `${body.children.length} of ${found.length} rows`;
    more.hidden = found.length <= shown;
  }
  search.oninput = redraw;
  more.onclick = () => {
    shown = Math.max(4 * shown, 100);
    redraw();
  };
  redraw();
  const head = html('thead', {}, html('tr', {}, columns.map(column => heading(column, order, redraw))));
  return html('div', {}, rows.length > 5 && html('div', {class: 'row'}, search, count, more),
    html('div', {class: 'scroll'}, html('table', {}, head, body)));
}

// Shows one of several views, each {label, make}, and makes it only then. The element's `choose`
// takes a view's index, as `onchoice` does.
function chooser(label, views, onchoice = () => {}) {
  const place = html('div'), select = html('select', {}, views.map(view => html('option', {}, shortened(view.label ?? ''))));
  const node = html('div', {}, views.length > 1 && html('label', {}, `${label} `, select), place);
  node.choose = index => {
    select.selectedIndex = index = Math.max(index, 0);
    place.replaceChildren(...views[index].make());
    onchoice(index);
  };
  select.onchange = () => node.choose(select.selectedIndex);
  node.choose(0);
  return node;
}
