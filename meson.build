project('npuprof', 'c',
  version: '0.2.0',
  license: 'Apache-2.0',
  meson_version: '>=0.59.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DNPUPROF_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
    '-Wformat=2', '-Wno-format-nonliteral', '-Wundef', '-Wpointer-arith', '-Wwrite-strings',
    '-Wno-missing-field-initializers', '-fno-semantic-interposition', '-fno-plt',
    '-ffp-contract=off'), # Fused multiply-add would round differently on aarch64.
  language: 'c')

# The compiler refuses what the oldest supported GLib lacks.
add_project_arguments('-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_64',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_64', language: 'c')

glib = dependency('glib-2.0', version: '>=2.64', include_type: 'system')
json_c = dependency('json-c', version: '>=0.15', include_type: 'system')
inih = dependency('inih', include_type: 'system')
sqlite = dependency('sqlite3', include_type: 'system')
ltdl = cc.find_library('ltdl', has_headers: 'ltdl.h')
threads = dependency('threads')
dl = cc.find_library('dl')
libm = cc.find_library('m')

# Before glibc 2.34 these are libraries of their own. Each is linked only where it is used.
add_project_link_arguments('-pthread', '-ldl', '-lrt', language: 'c')

# The engine and the command are optimised across files, which makes them about a tenth faster.
# Their objects hold ordinary code too, so that the many tests link without repeating that work.
lto_c_args = []
lto_link_args = []
builder_chose_lto = get_option('b_lto') or ' '.join(get_option('c_args')).contains('lto')
if (cc.get_id() == 'gcc' and get_option('optimization') in ['2', '3'] and not builder_chose_lto
    and cc.has_link_argument('-flto=auto'))
  lto_c_args = ['-flto', '-ffat-lto-objects']
  lto_link_args = ['-flto', '-flto=auto'] # Only the plain form undoes -fno-lto.
  add_project_link_arguments('-fno-lto', language: 'c')
endif

# The tree is relocatable, so these places are fixed below the prefix.
private_dir = 'lib/npuprof'
compat_dir = private_dir / 'compat'
device_dir = private_dir / 'device'
plugin_dir = private_dir / 'plugins'
sim_dir = private_dir / 'sim'
config_dir = 'etc/npuprof'
data_dir = 'share/npuprof'

# For everything that lives in someone else's process: a missing symbol fails the load and not
# the first call, and dlclose unmaps nothing that a thread or an exit hook points into.
guest_link_args = ['-Wl,-z,now', '-Wl,-z,nodelete']

subdir('sdk/include')
subdir('sdk/loader')
subdir('sdk/helpers')
subdir('core')
subdir('sdk/sim')
subdir('plugins')
subdir('sdk/examples')
subdir('conf')
subdir('python')
subdir('packaging')
if get_option('tests') and not meson.is_subproject()
  subdir('tests')
endif
