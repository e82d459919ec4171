package lua

import (
	"bytes"
	"reflect"
	"strconv"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// compile loads a script with its multiple assignments spelled out. The
// interpreter assigns while it still evaluates, so that a, b = b, a loses a.
// It also takes a number with leading zeros for octal.
func compile(script program) (*glua.FunctionProto, error) {
	chunk, err := parse.Parse(bytes.NewReader(bytes.TrimPrefix(script.Source, []byte("\uFEFF"))), script.Path)
	if err != nil {
		return nil, err
	}
	mendTree(reflect.ValueOf(chunk))
	return glua.Compile(chunk, script.Path)
}

// mendTree visits a whole syntax tree, for which the parser has no walker.
func mendTree(node reflect.Value) {
	switch node.Kind() {
	case reflect.Interface, reflect.Pointer:
		mendTree(node.Elem())
	case reflect.Struct:
		if node.Type() == reflect.TypeFor[ast.NumberExpr]() {
			literal := node.FieldByName("Value")
			if number, isNumber := readNumber(glua.LString(literal.String())); isNumber {
				literal.SetString(strconv.FormatFloat(float64(number), 'e', -1, 64))
			}
		}
		for i := range node.NumField() {
			mendTree(node.Field(i))
		}
	case reflect.Slice:
		for _, item := range node.Seq2() {
			mendTree(item)
			if assignment, ok := item.Interface().(*ast.AssignStmt); ok && len(assignment.Lhs) > 1 {
				item.Set(reflect.ValueOf(split(assignment)))
			}
		}
	}
}

// split turns `a, t[k] = x, y` into `do local T, K = t, k; local X, Y = x, y; T[K] = Y; a = X end`.
func split(assignment *ast.AssignStmt) ast.Stmt {
	at := ast.StmtBase{Node: assignment.Node}
	places, values := &ast.LocalAssignStmt{StmtBase: at}, &ast.LocalAssignStmt{StmtBase: at, Exprs: assignment.Rhs}
	declare := func(locals *ast.LocalAssignStmt) ast.Expr {
		name := strconv.Itoa(len(places.Names) + len(values.Names)) // no script can write such a name
		locals.Names = append(locals.Names, name)
		return &ast.IdentExpr{ExprBase: ast.ExprBase(at), Value: name}
	}
	var stores []ast.Stmt
	for _, target := range assignment.Lhs {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			places.Exprs = append(places.Exprs, field.Object, field.Key)
			field.Object, field.Key = declare(places), declare(places)
		}
		store := &ast.AssignStmt{StmtBase: at, Lhs: []ast.Expr{target}, Rhs: []ast.Expr{declare(values)}}
		stores = append([]ast.Stmt{store}, stores...)
	}
	return &ast.DoBlockStmt{StmtBase: at, Stmts: append([]ast.Stmt{places, values}, stores...)}
}
