"""Whisper's languages in the order of their tokens, by their ISO 639 codes. Whisper itself spells Javanese jw."""

_LISTED = """
en zh de es ru ko fr ja pt tr pl ca nl ar sv it id hi fi vi he uk el ms cs ro da hu ta no th ur hr bg lt la
mi ml cy sk te fa lv bn sr az sl kn et mk br eu is hy ne mn bs kk sq sw gl mr pa si km sn yo so af oc ka be
tg sd gu am yi lo uz fo ht ps tk nn mt sa lb my bo tl mg as tt haw ln ha ba jv su yue
"""
CODES = tuple(_LISTED.split())  # only large-v3 and turbo have the last
