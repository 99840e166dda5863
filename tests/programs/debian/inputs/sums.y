%token NUMBER
%left '+' '-'
%left '*' '/'
%%
lines: %empty | lines sum '\n' | lines error '\n';
sum: NUMBER | '(' sum ')' { $$ = $2; }
	| sum '+' sum { $$ = $1 + $3; } | sum '-' sum { $$ = $1 - $3; }
	| sum '*' sum { $$ = $1 * $3; } | sum '/' sum { $$ = $1 / $3; };
