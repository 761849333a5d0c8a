# TimesFM 2.5.
name: timesfm
kind: timesfm
