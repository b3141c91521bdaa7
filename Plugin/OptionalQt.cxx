// The icon is a Qt resource, and linking to Qt for it would keep the plugin from loading on a
// server that has none. So the code that rcc writes calls these instead, and they call Qt if it is
// loaded. Qt has no header for the two functions; these are the declarations that rcc writes too.
using Bytes = const unsigned char*;

__attribute__((weak, visibility("default"))) bool qRegisterResourceData(int, Bytes, Bytes, Bytes);
__attribute__((weak, visibility("default"))) bool qUnregisterResourceData(int, Bytes, Bytes, Bytes);

bool RegisterWithQt(int version, Bytes tree, Bytes names, Bytes data)
{
  return qRegisterResourceData && qRegisterResourceData(version, tree, names, data);
}

bool UnregisterWithQt(int version, Bytes tree, Bytes names, Bytes data)
{
  return qUnregisterResourceData && qUnregisterResourceData(version, tree, names, data);
}
