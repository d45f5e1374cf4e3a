//! Hosts in network namespaces, behind links that the kernel shapes.
