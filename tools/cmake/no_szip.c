// Stands in for szip where HDF5 is linked statically and szip cannot be. Perdure never writes with it, and HDF5
// reports an input that needs it as unreadable.

int SZ_encoder_enabled(void) { return 0; }
int SZ_BufftoBuffCompress(void) { return -1; }
int SZ_BufftoBuffDecompress(void) { return -1; }
