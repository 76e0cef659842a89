fs = import('fs')
page_script = ''
foreach name : ['widgets.js', 'charts.js', 'page.js']
  page_script += fs.read(name)
endforeach
page = fs.read('page.html').replace('{{style}}', fs.read('page.css')).replace('{{script}}', page_script)

# As one C string. An escaped '?' cannot form a trigraph.
page = page.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n').replace('?', '\\?')
configure_file(output: 'page-sources.h', configuration: {'NP_PAGE': '"' + page + '"'})
output_sources += files('page.c')
