from pylid.cli import main

raise SystemExit(main())
