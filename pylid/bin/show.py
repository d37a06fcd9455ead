"""Show."""


def add_arguments(parser):
    parser.add_argument("f")


def run(args):
    print(open(args.f).read())
