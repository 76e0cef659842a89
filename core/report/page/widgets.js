// Elements, figures and tables. Names are untrusted, so they only ever become text nodes.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(child => child || child === 0));
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const note = text => html('p', {class: 'faint'}, text);
const section = (title, ...children) => html('section', {}, html('h2', {}, title), ...children);

const known = value => value !== null && value !== undefined && !Number.isNaN(value);
const orUnknown = format => value => (known(value) ? format(value) : 'N/A');
const plain = orUnknown(String);
const whole = orUnknown(value => value.toLocaleString('en-US'));
const percent = orUnknown(share => `${(100 * share).toFixed(1)}%`);
const ratio = (part, all) => (known(part) && all ? part / all : null);

const duration = orUnknown(ns => {
  const units = ['ns', 'us', 'ms', 's'];
  let unit = 0;
  for (; Math.abs(ns) >= 999.5 && unit < 3; unit++) ns /= 1000;
  return `${ns.toFixed(unit && (Math.abs(ns) < 9.995) + (Math.abs(ns) < 99.95))} ${units[unit]}`;
});

// `value` is a key of the row or a function of it. `draw` makes a cell's content from the row.
function column(title, value, format, draw) {
  const get = typeof value === 'function' ? value : row => row[value];
  return {title, get, isText: !format, text: row => (format || plain)(get(row)), draw};
}

function compareBy({column: sorted, descending}) {
  return (left, right) => {
    const a = sorted.get(left), b = sorted.get(right);
    if (!known(a) || !known(b)) return known(b) - known(a);
    return (descending ? -1 : 1) * (typeof a === 'string' ? a.localeCompare(b) : a - b);
  };
}

function cell(row, {isText, text, draw}) {
  return html('td', isText ? {class: 'text', title: text(row)} : {}, draw ? draw(row) : text(row));
}

function heading(sorted, order, redraw) {
  const button = html('button', {title: 'Sort'}, sorted.title);
  const node = html('th', sorted.isText ? {class: 'text'} : {}, button);
  button.onclick = () => {
    order.descending = order.column === sorted ? !order.descending : !sorted.isText;
    order.column = sorted;
    for (const other of node.parentNode.children) other.removeAttribute('aria-sort');
    node.setAttribute('aria-sort', order.descending ? 'descending' : 'ascending');
    redraw();
  };
  return node;
}

// Sortable and searchable. Only the rows asked for are in the document.
function table(columns, rows, shown = 12) {
  const order = {};
  const body = html('tbody'), more = html('button', {}, 'Show more'), count = html('span', {class: 'faint'});
  const search = html('input', {type: 'search', placeholder: 'Search', 'aria-label': 'Search'});

  function redraw() {
    const wanted = search.value.toLowerCase();
    const found = rows.filter(row => !wanted || columns.some(c => c.text(row).toLowerCase().includes(wanted)));
    if (order.column) found.sort(compareBy(order));
    body.replaceChildren(...found.slice(0, shown).map(row => html('tr', {}, columns.map(c => cell(row, c)))));
    count.textContent = `${body.children.length} of ${whole(found.length)} rows`;
    more.hidden = found.length <= shown;
  }
  search.oninput = redraw;
  more.onclick = () => {
    shown = Math.max(4 * shown, 100);
    redraw();
  };
  redraw();
  const head = html('thead', {}, html('tr', {}, columns.map(c => heading(c, order, redraw))));
  return html('div', {}, rows.length > 5 && html('div', {class: 'row'}, search, count, more),
    html('div', {class: 'scroll'}, html('table', {}, head, body)));
}

// Shows one of several views, each {label, make}, and makes it only then.
function chooser(label, views) {
  const place = html('div', {}, views[0].make());
  if (views.length === 1) return place;
  const select = html('select', {}, views.map(view => html('option', {}, view.label)));
  select.onchange = () => place.replaceChildren(html('div', {}, views[select.selectedIndex].make()));
  return html('div', {}, html('label', {}, `${label} `, select), place);
}
