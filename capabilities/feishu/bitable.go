package feishu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/google/uuid"
	larkbitable "github.com/larksuite/oapi-sdk-go/v3/service/bitable/v1"

	"skillgate/internal/platforms/feishuapi"
)

const (
	listPageSize    = 100
	recordsPerRead  = 500
	recordsPerWrite = 1000
	maxOptionsShown = 30
)

// bitable is one table of a bitable.
type bitable struct {
	client *client
	// view is the link's, whose filter and order then hold.
	app, id, view string
	head          heading
	fields        []larkbitable.AppTableFieldForList
}

func (c *client) openBitable(ctx context.Context, l link, name string) (*bitable, error) {
	b := &bitable{client: c, app: l.token}
	tables, err := collect(follow(func(token string) (page[larkbitable.AppTable], error) {
		answer, err := larkbitable.New(b.client.config).AppTable.List(ctx, from(larkbitable.NewListAppTableReqBuilder().AppToken(b.app).PageSize(listPageSize), token).Build())
		if err != nil {
			return page[larkbitable.AppTable]{}, err
		}
		return page[larkbitable.AppTable]{answer.Data.Items, answer.Data.HasMore, answer.Data.PageToken}, nil
	}))
	if err != nil {
		return nil, err
	}
	var names, ids []string
	for _, t := range tables {
		names, ids = append(names, feishuapi.Value(t.Name)), append(ids, feishuapi.Value(t.TableId))
	}
	i, head, err := chooseSheet(names, ids, cmp.Or(name, l.query.Get("table")))
	if err != nil {
		return nil, err
	}
	if b.id, b.head = ids[i], head; name == "" {
		b.view = l.query.Get("view")
	}
	if b.view != "" {
		b.head.Filtered = "the link's view may hide rows: pass sheet to get them all"
	}
	return b, b.loadFields(ctx)
}

func (b *bitable) loadFields(ctx context.Context) (err error) {
	b.fields, err = collect(follow(func(token string) (page[larkbitable.AppTableFieldForList], error) {
		answer, err := larkbitable.New(b.client.config).AppTableField.List(ctx,
			from(larkbitable.NewListAppTableFieldReqBuilder().AppToken(b.app).TableId(b.id).PageSize(listPageSize), token).Build())
		if err != nil {
			return page[larkbitable.AppTableFieldForList]{}, err
		}
		return page[larkbitable.AppTableFieldForList]{answer.Data.Items, answer.Data.HasMore, answer.Data.PageToken}, nil
	}))
	for _, f := range b.fields {
		options := optionsOf(f)
		if len(options) > maxOptionsShown {
			options = append(options[:maxOptionsShown], "…")
		}
		b.head.Fields = append(b.head.Fields, field{Name: feishuapi.Value(f.FieldName), Type: typeOf(f).String(), Options: options})
	}
	return err
}

func (b *bitable) heading() heading { return b.head }

func (b *bitable) rows(ctx context.Context, _ bool) iter.Seq2[row, error] {
	body := &larkbitable.SearchAppTableRecordReqBody{}
	if b.view != "" {
		body.ViewId = &b.view
	}
	records := follow(func(token string) (page[larkbitable.AppTableRecord], error) {
		answer, err := larkbitable.New(b.client.config).AppTableRecord.Search(ctx,
			from(larkbitable.NewSearchAppTableRecordReqBuilder().AppToken(b.app).TableId(b.id).PageSize(recordsPerRead).Body(body), token).Build())
		if err != nil {
			return page[larkbitable.AppTableRecord]{}, err
		}
		return page[larkbitable.AppTableRecord]{answer.Data.Items, answer.Data.HasMore, answer.Data.PageToken}, nil
	})
	return mapped(records, func(record larkbitable.AppTableRecord) row {
		r := row{ID: feishuapi.Value(record.RecordId)}
		for _, f := range b.fields {
			r.Values = append(r.Values, b.client.fieldText(typeOf(f), record.Fields[feishuapi.Value(f.FieldName)]))
		}
		return r
	})
}

func (b *bitable) position(name string) (int, error) {
	i := indexOfName(b.head.names(), name)
	if i < 0 {
		return 0, fmt.Errorf("there is no field %.60q; there are %q", name, b.head.names())
	}
	return i, nil
}

// set puts a cell into a record, in the form that its field takes.
func (b *bitable) set(record *larkbitable.AppTableRecord, position int, c cell) error {
	name := b.head.Fields[position].Name
	value, err := b.client.fieldValue(b.fields[position], c)
	if err != nil {
		return fmt.Errorf("nothing was written: the field %q: %w", name, err)
	}
	record.Fields[name] = value
	return nil
}

func (b *bitable) append(ctx context.Context, fields []string, rows [][]cell) (ids []string, err error) {
	places, err := positions(fields, b.position)
	if err != nil {
		return nil, err
	}
	records := make([]*larkbitable.AppTableRecord, len(rows))
	for i, cells := range rows {
		records[i] = &larkbitable.AppTableRecord{Fields: map[string]any{}}
		for j, c := range cells {
			if c.String() == "" {
				continue
			} else if err := b.set(records[i], places[j], c); err != nil {
				return nil, fmt.Errorf("%w (row %d)", err, i+1)
			}
		}
	}
	for part := range slices.Chunk(records, recordsPerWrite) {
		answer, err := larkbitable.New(b.client.config).AppTableRecord.BatchCreate(ctx, larkbitable.NewBatchCreateAppTableRecordReqBuilder().AppToken(b.app).TableId(b.id).
			ClientToken(uuid.NewString()).Body(&larkbitable.BatchCreateAppTableRecordReqBody{Records: part}).Build())
		if err != nil && len(ids) > 0 {
			return ids, fmt.Errorf("the first %d of %d rows were added; then: %w", len(ids), len(rows), err)
		} else if err != nil {
			return nil, err
		}
		for _, record := range answer.Data.Records {
			ids = append(ids, feishuapi.Value(record.RecordId))
		}
	}
	return ids, nil
}

func (b *bitable) update(ctx context.Context, changes []change) (ids []string, err error) {
	var records []*larkbitable.AppTableRecord
	for _, c := range changes {
		id := c.Row.String()
		if !idPattern().MatchString(id) {
			return nil, errors.New("row must be a record's id, as feishu_table_read gives it")
		}
		position, err := b.position(c.Field)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, id) {
			ids, records = append(ids, id), append(records, &larkbitable.AppTableRecord{RecordId: &id, Fields: map[string]any{}})
		}
		if err := b.set(records[slices.Index(ids, id)], position, c.Value); err != nil {
			return nil, err
		}
	}
	_, err = larkbitable.New(b.client.config).AppTableRecord.BatchUpdate(ctx, larkbitable.NewBatchUpdateAppTableRecordReqBuilder().AppToken(b.app).TableId(b.id).
		Body(&larkbitable.BatchUpdateAppTableRecordReqBody{Records: records}).Build())
	if err != nil {
		return nil, err
	}
	return ids, nil
}
