"""Type tags of audio features. They are apart from the encoders, which need no scipy.signal."""

from nervura.features.audio import MFCC

TYPES = {"audio.mfcc": MFCC}
