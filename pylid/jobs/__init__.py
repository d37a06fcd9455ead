"""Job runners with the calling convention of Kaldi's run.pl."""
